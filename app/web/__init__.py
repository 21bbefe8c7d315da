"""The web server. Routers check a request, call one service and shape the answer."""
