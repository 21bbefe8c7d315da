"""The smallest oTree project that asks for one slider answer on each of 52 pages."""

SESSION_CONFIGS = [{"name": "slider", "app_sequence": ["slider"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 0, "participation_fee": 0}
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
SECRET_KEY = "only for a benchmark on loopback"
