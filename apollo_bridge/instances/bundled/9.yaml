# Apollo 9 and 10, with the r9.0.0 branch of YuqiHuai/sim_control_standalone in
# modules/sim_control_standalone. Routing requests go through Apollo's old-routing adapter.
# Paths are those inside the container, where the checkout is /apollo.
placement: command

# Plans carry the header of a planning command, but that sim control expects a routing response's.
echo_routing_header: true

needs:
  - /apollo/bazel-bin/cyber/mainboard
  - /apollo/bazel-bin/modules/external_command/old_routing_adapter/libold_routing_adapter.so
  - /apollo/bazel-bin/modules/external_command/process_component/libexternal_command_process_component.so
  - /apollo/bazel-bin/modules/prediction/libprediction_component.so
  - /apollo/bazel-bin/modules/planning/planning_component/libplanning_component.so
  - /apollo/bazel-bin/modules/sim_control_standalone/main
  - /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge

modules:
  routing: mainboard -d /apollo/modules/external_command/process_component/dag/external_command_process.dag
  routing_adapter: mainboard -d /apollo/modules/external_command/old_routing_adapter/dag/old_routing_adapter.dag
  prediction: mainboard -d /apollo/modules/prediction/dag/prediction.dag
  planning: mainboard -d /apollo/modules/planning/planning_component/dag/planning.dag
  sim_control: /apollo/bazel-bin/modules/sim_control_standalone/main {x} {y} {heading}
  bridge: /apollo/bazel-bin/modules/contrib/cyber_bridge/cyber_bridge
