"""The listener's routers, busiest first, since a request tries them in order."""

from . import api, audio, judgments, pages, preview

routers = [module.router for module in (judgments, audio, api, pages, preview)]
