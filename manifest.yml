display_information:
  name: Footnote
  description: Researches with checked citations, computes exactly and asks before it acts.
  background_color: "#1f3a5f"
features:
  bot_user:
    display_name: Footnote
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /research
      description: Research a question in a new thread
      usage_hint: "[quick|standard|deep] question"
      should_escape: true
    - command: /footnote
      description: Help, usage, memory, watches and the coach
      usage_hint: help | usage | memory | sources | report | watch | coach
      should_escape: true
  shortcuts:
    - name: Check this
      type: message
      callback_id: check_this
      description: Research the claims in this message
    - name: Save as an answer
      type: message
      callback_id: save_answer
      description: Propose this message as a team answer
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:join
      - channels:read
      - chat:write
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - im:write
      - mpim:history
      - mpim:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - channel_deleted
      - channel_left
      - channel_shared
      - file_deleted
      - group_deleted
      - group_left
      - member_joined_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
