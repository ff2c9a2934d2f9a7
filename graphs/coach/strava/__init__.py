"""The optional link to a Strava account."""
