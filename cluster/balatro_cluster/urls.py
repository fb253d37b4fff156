"""URLs as they may be stored or printed."""

import re

HIDDEN_PASSWORD = "***"


def without_password(text: str) -> str:
    text = re.sub(r"(://[^:/@]*:).+@", rf"\1{HIDDEN_PASSWORD}@", text)
    return re.sub(r"([?&]password=)[^&]*", rf"\1{HIDDEN_PASSWORD}", text)
