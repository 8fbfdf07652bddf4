"""The painted table, shared by the main window and the spectator window."""
