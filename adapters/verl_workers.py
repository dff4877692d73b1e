"""Name this module in VERL_USE_EXTERNAL_MODULES, to hide TRL from verl's workers.

verl takes a class from any TRL that it finds, and TRL 1.x has dropped that class. GRPO needs none.
"""

import sys
from unittest.mock import patch

from verl.utils.import_utils import is_trl_available

# verl keeps its first answer, so TRL can still be imported afterwards.
is_trl_available.cache_clear()
with patch.dict(sys.modules, trl=None):
    is_trl_available()
