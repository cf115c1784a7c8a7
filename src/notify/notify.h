#pragma once

// Sends to chat services, Alertmanager and mail. Nothing here throws, and no message that it
// returns holds any part of a webhook's URL, so all of them are fit to print.

#include <string>
#include <vector>

#include "notify/notice.h"
#include "notify/settings.h"

namespace cudawhy {

struct DeliveryFailure {
  size_t target = 0;  // Its place in the settings.
  std::string problem;
  bool may_pass = false;  // It is worth trying again later.
};

// Sends to all targets at once, and returns within about `timeout`.
std::vector<DeliveryFailure> Deliver(const NotifySettings& settings, const Notice& notice);

// The same, telling each failure on stderr. Returns whether there was none.
bool DeliverOrComplain(const NotifySettings& settings, const Notice& notice);

struct Mail {
  std::string recipients;  // Separated by commas.
  std::string subject;     // Any text: it is cleaned and encoded.
  std::string body;        // Plain text; may be empty.
};

// Pipes one message to sendmail. Returns why it failed, or nothing. `settings.targets` is not used.
std::string SendMail(const NotifySettings& settings, const Mail& mail);

// The program that SendMail would run, or empty if there is none.
std::string FindSendmail(const NotifySettings& settings);

}  // namespace cudawhy
