#include "kinds/pod_security.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/workloads.hpp"

namespace davit::kinds {
namespace {

// A field that the baseline allows only to be unset, or to have one of some values.
struct BaselineRule {
  std::string_view path;     // In a pod's spec and in each container, wherever it exists.
  std::string_view allowed;  // Separated by spaces.
};

constexpr BaselineRule baseline_rules[] = {
    {"hostNetwork", "false"},
    {"hostPID", "false"},
    {"hostIPC", "false"},
    {"ports[].hostPort", "0"},
    {"securityContext.privileged", "false"},
    {"securityContext.windowsOptions.hostProcess", "false"},
    {"securityContext.seccompProfile.type", "RuntimeDefault Localhost"},
    {"securityContext.appArmorProfile.type", "RuntimeDefault Localhost"},
    {"securityContext.seLinuxOptions.user", ""},
    {"securityContext.seLinuxOptions.role", ""},
    {"securityContext.seLinuxOptions.type", "container_t container_init_t container_kvm_t container_engine_t"},
    {"securityContext.capabilities.add[]",
     "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID "
     "SYS_CHROOT"},
    {"securityContext.sysctls[].name",
     "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start net.ipv4.tcp_syncookies "
     "net.ipv4.ping_group_range net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout "
     "net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem"},
};

void check_baseline(const Json& part, std::vector<std::string>& found) {
  for (const auto& [path, allowed] : baseline_rules) {
    for (const Json* value : find_all(part, path)) {
      const std::string text = value->is_null() ? "" : bare_text(*value);
      if (!text.empty() && !is_among(text, split(allowed, ' ')))
        add_once(found, fmt::format("{}={}", replace_all(std::string(path), "[]", ""), text));
    }
  }
}

void check_volumes(const Json& spec, bool is_restricted, std::vector<std::string>& found) {
  for (const Json& each : list_at(spec, "volumes")) {
    for_each_member(each, "", [&](const std::string& type, const Json&) {
      const bool is_plain = is_among(type, {"name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image",
                                            "persistentVolumeClaim", "projected", "secret"});
      if (type == "hostPath" || (is_restricted && !is_plain)) add_once(found, "a volume of the type " + type);
    });
  }
}

// `minor` is that of the version of the standard.
void check_restricted(const Json& spec, const Json& container, long long minor, std::vector<std::string>& found) {
  const Json& own = at(container, "securityContext");
  const Json& shared = at(spec, "securityContext");
  const auto demand = [&](bool holds, const char* what) {
    if (!holds) found.push_back(fmt::format("container {} must {}", text_at(container, "name"), what));
  };
  if (at(spec, "hostUsers") != false) {
    const Json& non_root = at(has(own, "runAsNonRoot") ? own : shared, "runAsNonRoot");
    demand(non_root == true && at(shared, "runAsNonRoot") != false, "set runAsNonRoot=true");
    demand(minor < 23 || (at(own, "runAsUser") != 0 && at(shared, "runAsUser") != 0), "not set runAsUser=0");
  }
  if (text_at(spec, "os.name") == "windows") return;
  demand(minor < 8 || at(own, "allowPrivilegeEscalation") == false, "set allowPrivilegeEscalation=false");
  demand(minor < 19 || has(own, "seccompProfile.type") || has(shared, "seccompProfile.type"),
         "set seccompProfile.type");
  const auto is_harmless = [](const std::string& capability) { return capability == "NET_BIND_SERVICE"; };
  demand(minor < 22 || is_among("ALL", texts_at(own, "capabilities.drop")), "drop the capabilities ALL");
  demand(minor < 22 || std::ranges::all_of(texts_at(own, "capabilities.add"), is_harmless),
         "add no capability but NET_BIND_SERVICE");
}

}  // namespace

SecurityLevel enforced_level(const Object& its_namespace) {
  return {its_namespace.label("pod-security.kubernetes.io/enforce"),
          its_namespace.label("pod-security.kubernetes.io/enforce-version")};
}

std::vector<std::string> violations_of(const SecurityLevel& level, const Object& candidate) {
  constexpr long long latest = 1'000;
  const bool is_restricted = level.name == "restricted";
  if (!is_restricted && level.name != "baseline") return {};
  const long long minor = parse_integer(level.version.substr(level.version.find('.') + 1)).value_or(latest);
  const Json& spec = at(candidate.body(), "spec");
  std::vector<std::string> found;
  check_baseline(spec, found);
  check_volumes(spec, is_restricted, found);
  for (const Json* container : containers_of(candidate)) {
    check_baseline(*container, found);
    if (is_restricted) check_restricted(spec, *container, minor, found);
  }
  return found;
}

}  // namespace davit::kinds
