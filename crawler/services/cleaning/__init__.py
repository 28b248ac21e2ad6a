"""The use cases behind `pagekin clean`, `pagekin blocks` and `pagekin norms`."""
