# What a host did in a machine's logs. The signal of a technique is 1 where administrators sometimes
# do the same, and 2 where they do not. Where two rules grade one signal, their bounds do not overlap.

- id: logins.break_in
  kind: log_host
  when: {logins.success_after_failures: {at_least: 15}, logins.could_be_a_client: false}
  floor: malicious
  examples:
    match: [{logins.success_after_failures: 15}]
    no_match: [{logins.success_after_failures: 14}, {logins.failed: 500}]

- id: logins.break_in_or_remembered
  kind: log_host
  when: {logins.success_after_failures: {at_least: 1, at_most: 14}, logins.could_be_a_client: false}
  floor: suspicious
  examples:
    match: [{logins.success_after_failures: 10}]
    no_match: [{logins.success_after_failures: 15}]

- id: logins.break_in_or_password_updated
  kind: log_host
  when: {logins.success_after_failures: true, logins.could_be_a_client: true}
  floor: suspicious
  examples:
    match: [{logins.success_after_failures: 500, logins.could_be_a_client: 1}]
    no_match: [{logins.success_after_failures: 500}]

- id: logins.persistent_guessing
  kind: log_host
  when: {logins.failed: {at_least: 50}, logins.could_be_a_client: false}
  floor: malicious
  examples:
    match: [{logins.failed: 50}]
    no_match: [{logins.failed: 49}, {logins.failed: 500, logins.could_be_a_client: 1}]

- id: logins.brief_guessing
  kind: log_host
  when: {logins.failed: {at_least: 10, at_most: 49}, logins.could_be_a_client: false}
  floor: suspicious
  examples:
    match: [{logins.failed: 10}]
    no_match: [{logins.failed: 9}, {logins.failed: 50}]

- id: logins.guessing_or_outdated_password
  kind: log_host
  when: {logins.failed: true, logins.could_be_a_client: true}
  floor: suspicious
  examples:
    match: [{logins.failed: 500, logins.could_be_a_client: 1}]
    no_match: [{logins.failed: 500}]

- id: logins.wide_spraying
  kind: log_host
  when: {logins.accounts_sprayed: {at_least: 15}}
  floor: malicious
  examples:
    match: [{logins.accounts_sprayed: 15}]
    no_match: [{logins.accounts_sprayed: 14}]

- id: logins.narrow_spraying
  kind: log_host
  when: {logins.accounts_sprayed: {at_least: 5, at_most: 14}}
  floor: suspicious
  examples:
    match: [{logins.accounts_sprayed: 5}]
    no_match: [{logins.accounts_sprayed: 4}, {logins.accounts_sprayed: 15}]

- id: logins.shared_guessing
  kind: log_host
  when: {logins.guessed_from_many: true}
  floor: suspicious
  examples:
    match: [{logins.guessed_from_many: 10}]
    no_match: [{logins.failed: 500}]

- id: credentials.taken
  kind: log_host
  when: {credentials.dumped: {at_least: 2}}
  floor: malicious
  examples:
    match: [{credentials.dumped: 2}]
    no_match: [{credentials.dumped: 1}]

- id: credentials.at_risk
  kind: log_host
  when: {credentials.dumped: {at_least: 1, at_most: 1}}
  floor: suspicious
  examples:
    match: [{credentials.dumped: 1}]
    no_match: [{credentials.dumped: 2}]

- id: persistence.concealed
  kind: log_host
  when: {persistence.installed: {at_least: 2}}
  floor: malicious
  examples:
    match: [{persistence.installed: 2}]
    no_match: [{persistence.installed: 1}]

- id: persistence.unusual
  kind: log_host
  when: {persistence.installed: {at_least: 1, at_most: 1}}
  floor: suspicious
  examples:
    match: [{persistence.installed: 1}]
    no_match: [{persistence.installed: 2}]

- id: downloads.hostile
  kind: log_host
  when: {downloads.by_system_tool: {at_least: 2}}
  floor: malicious
  examples:
    match: [{downloads.by_system_tool: 2}]
    no_match: [{downloads.by_system_tool: 1}]

- id: downloads.unusual
  kind: log_host
  when: {downloads.by_system_tool: {at_least: 1, at_most: 1}}
  floor: suspicious
  examples:
    match: [{downloads.by_system_tool: 1}]
    no_match: [{downloads.by_system_tool: 2}]

- id: accounts.second_root
  kind: log_host
  when: {accounts.new_administrator: {at_least: 2}}
  floor: malicious
  examples:
    match: [{accounts.new_administrator: 2}]
    no_match: [{accounts.new_administrator: 1}]

- id: accounts.made_administrator
  kind: log_host
  when: {accounts.new_administrator: {at_least: 1, at_most: 1}}
  floor: suspicious
  examples:
    match: [{accounts.new_administrator: 1}]
    no_match: [{accounts.new_administrator: 2}]

- id: logs.tampered_with
  kind: log_host
  when: {logs.cleared_or_stopped: true}
  floor: suspicious
  examples:
    match: [{logs.cleared_or_stopped: 1}]
    no_match: [{persistence.installed: 1}]

- id: listed.login
  kind: log_host
  when: {listed.logged_in: true}
  floor: malicious
  examples:
    match: [{listed.logged_in: 1}]
    no_match: [{listed.connected: 1}]

- id: listed.connection
  kind: log_host
  when: {listed.connected: true}
  floor: malicious
  examples:
    match: [{listed.connected: 1}]
    no_match: [{listed.logged_in: 1}]

- id: intrusion.several_stages
  kind: log_host
  when: {intrusion.stages: {at_least: 3}}
  floor: malicious
  examples:
    match: [{intrusion.stages: 3}]
    no_match: [{intrusion.stages: 2}]

- id: trace.departs
  kind: trace
  when: {trace.departure: true}
  floor: suspicious
  examples:
    match: [{trace.departure: 1.2}]
    no_match: [{trace.departure: 0}]
