"""The standard item types. Each module defines one `ItemType`, listed in `schemas.registry`."""
