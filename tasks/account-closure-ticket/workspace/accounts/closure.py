from copy import deepcopy

from accounts import billing, comments, projects


def close_account(state: dict, user: str, today: str) -> dict:
    """The state without `user`, and what to pay back."""
    if user not in state["users"]:
        raise KeyError(user)
    state = deepcopy(state)
    refund = billing.refund_on_closure(state["subscriptions"].pop(user, None), today)
    projects.release(state["projects"], user)
    comments.anonymise(state["comments"], user)
    state["users"].remove(user)
    return {"state": state, "refund": refund}
