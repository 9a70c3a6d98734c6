"""The types of the options that are a choice among names."""

from typing import Literal

Version = Literal["5.1", "5.3", "5.4"]
JitMode = Literal["off", "auto", "always", "native", "native-always"]
