"""The bot's tables, with a module for each, and how they are opened, migrated and erased."""
