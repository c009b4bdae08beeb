TYPES = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}


def violations(value, schema: dict, path: str = "event") -> list[str]:
    """Checks the part of JSON Schema that the shared contracts use."""
    if not isinstance(value, TYPES[schema["type"]]):
        return [f"{path} is not of type {schema['type']}"]
    found = [f"{path}.{key} is missing" for key in schema.get("required", []) if key not in value]
    for key, inner in schema.get("properties", {}).items():
        if key in value:
            found += violations(value[key], inner, f"{path}.{key}")
    return found
