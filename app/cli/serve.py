"""`voxage serve`."""

from typing import Annotated

import typer


def serve(
    host: str = "127.0.0.1",
    port: int = 8000,
    worker: Annotated[bool, typer.Option(help="Also run a worker.")] = True,
) -> None:
    """Serve every study."""
    import uvicorn

    from ..web.server import create_app

    uvicorn.run(create_app(), host=host, port=port, access_log=False)
