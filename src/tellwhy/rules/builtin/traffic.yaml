# What a host did in a capture or a sensor's logs. A behaviour that honest software can also show is
# only ever suspicious. Where two rules grade one signal, their bounds do not overlap.

- id: guessing.succeeded
  kind: traffic_host
  when: {guessing.then_success: {at_least: 12}}
  floor: malicious
  examples:
    match: [{guessing.then_success: 40}]
    no_match: [{guessing.then_success: 3}, {guessing.tries: 40}]

- id: scan.large
  kind: traffic_host
  when:
    scan.targets: {at_least: 100}
    scan.in_background_noise: false
    scan.outcome_unknown: false
  floor: malicious
  examples:
    match: [{scan.targets: 1000}]
    no_match: [{scan.targets: 99}, {scan.targets: 1000, scan.in_background_noise: 1}]

- id: scan.small
  kind: traffic_host
  when:
    scan.targets: {at_least: 15, at_most: 99}
    scan.in_background_noise: false
  floor: suspicious
  examples:
    match: [{scan.targets: 15}]
    no_match: [{scan.targets: 100}, {scan.targets: 50, scan.in_background_noise: 1}]

- id: scan.unconfirmed
  kind: traffic_host
  when:
    scan.targets: {at_least: 100}
    scan.in_background_noise: false
    scan.outcome_unknown: true
  floor: suspicious
  examples:
    match: [{scan.targets: 1000, scan.outcome_unknown: 1}]
    no_match: [{scan.targets: 1000}]

# Every exposed host is probed all day, so there only a scan that stands out is listed.
- id: scan.above_background
  kind: traffic_host
  when:
    scan.targets: true
    scan.burst: {at_least: 100}
    scan.in_background_noise: true
  floor: suspicious
  examples:
    match: [{scan.targets: 200, scan.burst: 200, scan.in_background_noise: 1}]
    no_match: [{scan.targets: 200, scan.burst: 3, scan.in_background_noise: 1}]

- id: flood.large
  kind: traffic_host
  when: {flood.sent: {at_least: 2000}, flood.could_be_a_stream: false}
  floor: malicious
  examples:
    match: [{flood.sent: 2000}]
    no_match: [{flood.sent: 1999}, {flood.sent: 9000, flood.could_be_a_stream: 1}]

- id: flood.small
  kind: traffic_host
  when: {flood.sent: {at_least: 1, at_most: 1999}, flood.could_be_a_stream: false}
  floor: suspicious
  examples:
    match: [{flood.sent: 600}]
    no_match: [{flood.sent: 2000}]

- id: flood.or_stream
  kind: traffic_host
  when: {flood.sent: true, flood.could_be_a_stream: true}
  floor: suspicious
  examples:
    match: [{flood.sent: 9000, flood.could_be_a_stream: 1}]
    no_match: [{flood.sent: 9000}]

- id: flood.victim_of_large
  kind: traffic_host
  when: {flood.received: {at_least: 2000}}
  floor: malicious
  examples:
    match: [{flood.received: 2000}]
    no_match: [{flood.received: 1999}]

- id: flood.victim_of_small
  kind: traffic_host
  when: {flood.received: {at_least: 1, at_most: 1999}}
  floor: suspicious
  examples:
    match: [{flood.received: 400}]
    no_match: [{flood.received: 2000}]

- id: flood.of_connections
  kind: traffic_host
  when: {flood.connections: {at_least: 100}}
  floor: suspicious
  examples:
    match: [{flood.connections: 100}]
    no_match: [{flood.connections: 99}]

- id: slow.requests
  kind: traffic_host
  any:
    slow.connections_held: {at_least: 50}
    slow.connections_suffered: {at_least: 200}
  floor: suspicious
  examples:
    match: [{slow.connections_held: 150}, {slow.connections_suffered: 200}]
    no_match: [{slow.connections_held: 49}]

- id: guessing.persistent
  kind: traffic_host
  when: {guessing.tries: {at_least: 100}, guessing.could_be_a_client: false}
  floor: malicious
  examples:
    match: [{guessing.tries: 100}]
    no_match: [{guessing.tries: 99}, {guessing.tries: 500, guessing.could_be_a_client: 1}]

- id: guessing.brief
  kind: traffic_host
  when: {guessing.tries: {at_least: 12, at_most: 99}, guessing.could_be_a_client: false}
  floor: suspicious
  examples:
    match: [{guessing.tries: 12}]
    no_match: [{guessing.tries: 11}, {guessing.tries: 100}]

- id: guessing.or_busy_client
  kind: traffic_host
  when: {guessing.tries: {at_least: 12}, guessing.could_be_a_client: true}
  floor: suspicious
  examples:
    match: [{guessing.tries: 500, guessing.could_be_a_client: 1}]
    no_match: [{guessing.tries: 500}]

- id: guessing.spraying
  kind: traffic_host
  when: {guessing.hosts_sprayed: {at_least: 10}}
  floor: suspicious
  examples:
    match: [{guessing.hosts_sprayed: 10}]
    no_match: [{guessing.hosts_sprayed: 9}]

- id: beacon
  kind: traffic_host
  when: {beacon.signs: {at_least: 3}}
  floor: suspicious
  examples:
    match: [{beacon.signs: 3}]
    no_match: [{beacon.signs: 2}]

- id: tunnel.large
  kind: traffic_host
  when: {tunnel.letters: {at_least: 10000}}
  floor: malicious
  examples:
    match: [{tunnel.letters: 10000}]
    no_match: [{tunnel.letters: 9999}]

- id: tunnel.small
  kind: traffic_host
  when: {tunnel.letters: {at_least: 150, at_most: 9999}}
  floor: suspicious
  examples:
    match: [{tunnel.letters: 900}]
    no_match: [{tunnel.letters: 100}, {tunnel.letters: 10000}]

- id: tunnel.by_size
  kind: traffic_host
  when: {tunnel.oversized_queries: {at_least: 30}}
  floor: suspicious
  examples:
    match: [{tunnel.oversized_queries: 30}]
    no_match: [{tunnel.oversized_queries: 29}]

- id: generated_domains
  kind: traffic_host
  when: {generated.domains: {at_least: 10}}
  floor: suspicious
  examples:
    match: [{generated.domains: 10}]
    no_match: [{generated.domains: 9}]

- id: upload.on_odd_port
  kind: traffic_host
  when: {upload.megabytes_on_odd_port: {at_least: 1}}
  floor: suspicious
  examples:
    match: [{upload.megabytes_on_odd_port: 5}]
    no_match: [{upload.megabytes_on_odd_port: 0.5}]

- id: upload.to_rare_host
  kind: traffic_host
  when: {upload.megabytes_to_rare_host: {at_least: 40}}
  floor: suspicious
  examples:
    match: [{upload.megabytes_to_rare_host: 500}]
    no_match: [{upload.megabytes_to_rare_host: 10}]

# A site's lists are its own word. But filters and browsers look up names that they never call, and
# a listed address may only be reading a public server.
- id: listed.called
  kind: traffic_host
  when: {listed.contacted: true}
  floor: malicious
  examples:
    match: [{listed.contacted: 1}]
    no_match: [{listed.looked_up: 1}]

- id: listed.name_asked_for
  kind: traffic_host
  when: {listed.looked_up: true}
  floor: suspicious
  examples:
    match: [{listed.looked_up: 1}]
    no_match: [{listed.contacted: 1}]

- id: listed.caller_answered
  kind: traffic_host
  when: {listed.called_in: true}
  floor: suspicious
  examples:
    match: [{listed.called_in: 1}]
    no_match: [{listed.contacted: 1}]

- id: baseline.departed
  kind: traffic_host
  when: {baseline.departure: {at_least: 1}}
  floor: suspicious
  examples:
    match: [{baseline.departure: 1}]
    no_match: [{baseline.departure: 0}]

- id: trained.flagged
  kind: traffic_host
  when: {trained.flagged_flows: {at_least: 5}}
  floor: suspicious
  examples:
    match: [{trained.flagged_flows: 5}]
    no_match: [{trained.flagged_flows: 4}]
