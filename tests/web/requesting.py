"""Asking the web app in this process."""

from fastapi.testclient import TestClient

from balatro_cluster.dashboard.overview import Overview
from balatro_rl.web.server import create_app

SELECT = {"type": "select_blind"}


def client_of(out, redis_url=None):
    return TestClient(create_app(Overview(out, redis_url)), base_url="http://127.0.0.1:8000")


def refusal(response):
    return response.status_code, response.json()["error"]["code"]
