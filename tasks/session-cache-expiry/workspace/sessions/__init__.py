"""An in-process cache in front of the session store."""
