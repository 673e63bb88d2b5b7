"""One self-contained HTML page, written by `--report` and served live at `/`.

`gather` reads the tables, so it runs under the service's lock; `render` needs only its result.
"""

from stream_eval.outputs.report.gathering import Report, gather
from stream_eval.outputs.report.page import CONTENT_SECURITY_POLICY, render

__all__ = ["CONTENT_SECURITY_POLICY", "Report", "gather", "render"]
