"""Reads activities from Strava's exports and from recordings."""
