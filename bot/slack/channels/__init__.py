"""Reading Slack channels for the graphs: who may, how fast, and what happens afterwards."""
