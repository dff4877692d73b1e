"""Imported by verl in each of its workers, to hide TRL from it.

verl takes a class from any TRL that it finds, and TRL 1.x has dropped that class. GRPO needs none.
"""

import sys

sys.modules["trl"] = None  # type: ignore[assignment]
