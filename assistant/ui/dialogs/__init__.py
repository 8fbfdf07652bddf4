"""Dialogs: people, house rules, the ledger, past nights and help."""
