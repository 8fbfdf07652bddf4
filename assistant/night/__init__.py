"""A night: the append-only event log, the table state derived from it, and the ledger."""
