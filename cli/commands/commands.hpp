// Every command. Each owns the options that its flags set.
#pragma once

#include "commands/session.hpp"

namespace davit::cli {

Command deploy_command(Session& session);
Command diff_command(Session& session);
Command delete_command(Session& session);
Command graph_command(Session& session);
Command list_command(Session& session);
Command inspect_command(Session& session);
Command wait_command(Session& session);
Command test_command(Session& session);
Command render_command(Session& session);
Command health_command(Session& session);
Command doctor_command(Session& session);
Command logs_command(Session& session);
Command history_command(Session& session);
Command rollback_command(Session& session);
Command release_command(Session& session);
Command rename_command(Session& session);
Command label_command(Session& session);
Command app_change_command(Session& session);
Command app_group_command(Session& session);
Command completion_command(Session& session);
Command rbac_command(Session& session);
Command guard_command(Session& session);
Command service_account_command(Session& session);
Command version_command(Session& session);

}  // namespace davit::cli
