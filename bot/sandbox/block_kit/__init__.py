"""Block Kit as Slack checks it: what a message or view may hold, and what a form sends."""
