"""How Slack's payloads reach the listeners, are acked in time, and are found after an outage."""
