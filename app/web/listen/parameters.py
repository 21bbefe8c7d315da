"""What the listener's routes ask for by annotation."""

from typing import Annotated

from fastapi import Depends, Path
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from ...services.listening.forms import LARGEST_INTEGER

read_bearer = HTTPBearer(scheme_name="Listener token", description="What enrolment gave.")

Bearer = Annotated[HTTPAuthorizationCredentials, Depends(read_bearer)]
TrialId = Annotated[int, Path(ge=0, le=LARGEST_INTEGER)]
