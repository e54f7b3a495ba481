SESSION_CONFIGS = [{"name": "chat", "app_sequence": ["chat"], "num_demo_participants": 2}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1, "participation_fee": 0}
LANGUAGE_CODE = "en"
SECRET_KEY = "benchmark"
