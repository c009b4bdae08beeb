"""The bundled tasks, as data."""
