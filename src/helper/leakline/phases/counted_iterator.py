def unwrapped(obj: object) -> object:
    return obj
