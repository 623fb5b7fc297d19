"""The values that every layer shares: scenes, changes, records, worlds, rules and the studio."""
