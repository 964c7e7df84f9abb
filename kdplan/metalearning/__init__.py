"""Methods that say what to try next, as pure functions of past results."""
