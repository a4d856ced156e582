"""Do one action of the plug-in. The request comes as JSON on standard input.

It names the `action`, the `study`, further `arguments`, and the file to put the `reply` in.
"""

import json
import sys
import traceback
from pathlib import Path
from typing import Any

from strainwise.cli.common import progress_bars
from strainwise.errors import InputError, StrainwiseError
from strainwise.files import write_text
from strainwise_cae.core import FORMAT

from .editing import EDITS
from .overview import remember_overview
from .tasks import TASKS


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """The reply: a `message` for the user, or an `error`."""
    try:
        if request.get("format") != FORMAT:
            raise InputError(
                "The plug-in belongs to another version of strainwise. "
                "Run `strainwise install-plugin`, and restart Abaqus/CAE."
            )
        action, study = request["action"], Path(request["study"])
        if action in TASKS:
            with progress_bars():
                return {"message": TASKS[action](study, **request["arguments"])}
        message = EDITS[action](study, **request["arguments"]) if action != "overview" else ""
        return {"message": message, "overview": remember_overview(study)}
    except (StrainwiseError, OSError) as error:
        return {"error": str(error)}
    except KeyboardInterrupt:
        return {"error": "Stopped. Start it again to resume."}
    except Exception as error:  # Abaqus/CAE waits for a reply, whatever happens
        traceback.print_exc()
        return {"error": f"strainwise failed with {error!r}. Please report this."}


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    write_text(Path(asked["reply"]), json.dumps(answer(asked)))
