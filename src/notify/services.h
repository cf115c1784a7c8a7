#pragma once

// One function for each service, which builds its request within that service's limits. No I/O.

#include <chrono>
#include <string>
#include <string_view>

#include "notify/notify.h"

namespace cudawhy {

struct WebhookRequest {
  std::string url;
  std::string json;
  std::string user_agent = "cudawhy";
};

WebhookRequest SlackRequest(std::string_view url, const Message& message);
WebhookRequest SlackWorkflowRequest(std::string_view url, const Message& message);
WebhookRequest TeamsRequest(std::string_view url, const Message& message);
WebhookRequest DiscordRequest(std::string_view url, const Message& message);
WebhookRequest AlertmanagerRequest(std::string_view url, const Notice& notice,
                                   std::chrono::system_clock::time_point now);

// A whole message for sendmail. Throws UserError for a bad recipient.
std::string FormatMail(const Mail& mail);

}  // namespace cudawhy
