"""When a paper appeared, as far as its DOI tells. The text-mined recipes give no year."""

import re

# Each publisher's pattern, and what to add to the number in it. Two digits wrap at 1950.
_PATTERNS = (
    (r"10\.1016/j\.[a-z]+\.(\d{4})\.", 0),
    (r"10\.1111/j\.\d{4}-\d{3}[\dx]\.(\d{4})\.", 0),
    (r"10\.1002/[a-z]+\.(20[012]\d)\d{5}$", 0),
    (r"10\.1016/s?\d{4}-\d{3}[\dx]\((\d\d)\)", 2000),
    (r"10\.(?:1007|1038)/s\d{5}-0(\d\d)-", 2000),
    (r"10\.1149/2\.\d{3}(\d\d)\d\d[a-z]+$", 2000),
    (r"10\.1149/2\.\d{3}(\d)\d\d[a-z]+$", 2010),
    (r"10\.1039/b(\d)\d{5}[a-z]$", 2000),
    (r"10\.1039/c(\d)[a-z]{2}\d{5}[a-z]$", 2010),
    (r"10\.1021/acs[a-z.]+\.(\d)b\d{5}$", 2010),
    (r"10\.1103/physrevb\.(\d+)\.", None),
)
# Styles of DOI that their publishers gave up by then.
_RETIRED = {r"10\.1021/[a-z]{2}\d{6}": 2014, r"10\.1149/1\.\d{7}$": 2012}


def latest_year(doi: str) -> int | None:
    """The year in the DOI, which is that of the paper's receipt or release, or a bound on it."""
    doi = doi.lower()
    for pattern, offset in _PATTERNS:
        if match := re.match(pattern, doi):
            number = int(match[1])
            if offset is None:  # two volumes a year
                return 1970 + (number - 1) // 2
            return offset + number - (100 if offset and number >= 50 else 0)
    return next((year for pattern, year in _RETIRED.items() if re.match(pattern, doi)), None)
