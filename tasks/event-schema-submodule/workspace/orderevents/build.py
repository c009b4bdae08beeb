def order_placed(order: dict) -> dict:
    return {
        "type": "order_placed",
        "version": 2,
        "order_id": order["id"],
        "total": f"{order['cents'] / 100:.2f} {order['currency']}",
        "ship_to": ", ".join([order["street"], order["town"], order["country"]]),
    }
