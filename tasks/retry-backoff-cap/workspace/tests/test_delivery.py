from courier.delivery import next_action


def test_success():
    assert next_action(204, 3, {}) == {"action": "done"}


def test_gone_is_not_retried():
    assert next_action(410, 0, {}) == {"action": "dead-letter"}


def test_rate_limited_endpoint_gets_its_rest():
    assert next_action(429, 0, {"Retry-After": "600"}) == {"action": "retry", "in": 600}
