model_list:
  - model_name: assistant
    litellm_params: {model: openai/gpt-4.1, api_key: os.environ/OPENAI_API_KEY}
litellm_settings:
  success_callback: [langfuse]
  cache: true
  cache_params: {type: redis, host: cache.example.test}
general_settings:
  master_key: os.environ/LITELLM_MASTER_KEY
  database_url: postgresql://db.example.test/litellm
mcp_servers:
  records:
    url: https://records.example.test/mcp
    transport: http
    auth_type: bearer_token
    auth_value: os.environ/RECORDS_TOKEN
    allowed_tools: [lookup_record]
