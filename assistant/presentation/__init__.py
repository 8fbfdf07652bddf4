"""The controller and view models that every front end shares. It imports no Qt, and exposes only public state."""
