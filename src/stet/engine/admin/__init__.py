"""Looking after a store: status, policy, audit, export, backup and upgrades."""
