"""The experiment database: what was run on which data, how it did, and what that teaches."""
