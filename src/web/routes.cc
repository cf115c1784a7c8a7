#include "web/routes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "base/text.h"
#include "render/render.h"
#include "web/access.h"
#include "web/assets.h"
#include "web/pages.h"

namespace cudawhy {
namespace {

constexpr const char* kHtmlType = "text/html; charset=utf-8";
constexpr const char* kTextType = "text/plain; charset=utf-8";
constexpr std::string_view kApiPath = "/api/v1/explain";
constexpr std::string_view kFormPath = "/explain";
constexpr std::string_view kCausePrefix = "/causes/";

Response PageResponse(const Html& page) {
  return {.content_type = kHtmlType, .body = page.String()};
}

// `location` is relative, so that it holds behind any proxy.
Response Redirect(std::string location) {
  return {.status = 302, .content_type = kTextType, .headers = {{"Location", std::move(location)}}};
}

HttpError NotFound(std::string_view what, std::string_view name) {
  return {404, "not-found",
          fmt::format("There is no {} '{}'.", what, Abbreviate(Printable(name), 100))};
}

std::string_view AllowedMethods(std::string_view path) {
  if (path == kApiPath) return "POST";
  return path == kFormPath ? "GET, HEAD, POST" : "GET, HEAD";
}

void CheckMethod(const Request& request) {
  const std::string_view allowed = AllowedMethods(request.path);
  if (Contains(fmt::format(" {},", allowed), fmt::format(" {},", request.method))) return;
  throw HttpError(405, "method-not-allowed", fmt::format("This address takes {}.", allowed));
}

const char* ContentTypeOf(Format format) {
  if (format == Format::kJson) return "application/json";
  if (format == Format::kMarkdown) return "text/markdown; charset=utf-8";
  return format == Format::kHtml ? kHtmlType : kTextType;
}

}  // namespace

Response Routes::Answer(Connection& connection) {
  Request request;
  try {
    request = connection.ReadHead();
    // A proxy may or may not have taken the base path off.
    const std::string& base = settings_.base_path;
    if (request.path == base) return Redirect(fmt::format("./{}/", BaseName(base)));
    if (request.path.starts_with(base + "/")) request.path.erase(0, base.size());
    return Route(request, connection);
  } catch (const HttpError& error) {
    return Refusal(request, error);
  } catch (const PeerGone&) {
    throw;
  } catch (const std::exception& error) {
    spdlog::error("a request failed: {}", Printable(error.what()));
    return Refusal(request, {500, "internal", "cudawhy failed on this request; its log says why."});
  }
}

Response Routes::Route(const Request& request, Connection& connection) {
  const std::string& path = request.path;
  const Asset* asset = FindAsset(path);
  if (asset != nullptr || path == "/healthz") {
    CheckMethod(request);
    if (asset != nullptr) return {.content_type = asset->content_type, .body = asset->content};
    return {.content_type = "application/json", .body = "{\"status\": \"ok\"}\n"};
  }
  if (!settings_.token.empty() && !CarriesToken(request.Header("authorization"), settings_.token)) {
    throw HttpError(401, "unauthorized",
                    "This server needs its access token: as the password, with any user name, or "
                    "in the header 'Authorization: Bearer TOKEN'.");
  }
  const bool known = path == "/" || path == kApiPath || path == kFormPath || path == "/causes" ||
                     path.starts_with(kCausePrefix);
  if (!known) throw NotFound("page", path);
  CheckMethod(request);

  if (path == "/") return Home(request);
  if (path == kApiPath) return ExplainForApi(request, connection);
  if (path == kFormPath) {
    if (request.method != "POST") return Redirect("./");
    const Html answer = ServedAnswer(explainer_.ExplainUpload(request, connection));
    Response response =
        PageResponse(FormPage(settings_, patterns_.words, FormState::kAnswered, answer));
    // The script keeps the answer itself, and does not ask for a page.
    response.kept_for_back = Contains(request.Header("accept"), "text/html");
    return response;
  }
  if (path == "/causes") return PageResponse(CataloguePage(patterns_));
  const std::string id = path.substr(kCausePrefix.size());
  if (id.empty()) return Redirect("../causes");
  const Cause* cause = FindById(patterns_.causes, id);
  if (cause == nullptr) throw NotFound("cause", id);
  return PageResponse(CausePage(*cause, patterns_));
}

Response Routes::Home(const Request& request) {
  const std::optional<std::string> name = request.Parameter("sample");
  if (!name) return PageResponse(FormPage(settings_, patterns_.words, FormState::kEmpty));
  const Sample* sample = FindSample(*name);
  if (sample == nullptr) throw NotFound("sample", *name);
  const Report report = explainer_.ExplainSample(*name + ".log", sample->log);
  return PageResponse(
      FormPage(settings_, patterns_.words, FormState::kAnswered, ServedAnswer(report), sample));
}

Response Routes::ExplainForApi(const Request& request, Connection& connection) {
  const std::optional<Format> format = FormatNamed(request.Parameter("format").value_or("json"));
  if (!format) {
    throw HttpError(400, "bad-format",
                    fmt::format("The format is one of: {}.", fmt::join(FormatNames(), ", ")));
  }
  Response response{.content_type = ContentTypeOf(*format),
                    .body = Render(explainer_.ExplainUpload(request, connection), *format)};
  // Shown in place, the file's inline style would break this server's security policy.
  if (format == Format::kHtml) {
    response.headers["Content-Disposition"] = R"(attachment; filename="cudawhy-report.html")";
  }
  return response;
}

Response Routes::Refusal(const Request& request, const HttpError& error) const {
  Response response = ErrorResponse(error);
  if (error.Status() == 405) response.headers["Allow"] = AllowedMethods(request.path);
  if (Contains(request.Header("accept"), "text/html") && !request.path.starts_with("/api/")) {
    response.content_type = kHtmlType;
    response.body =
        request.path == kFormPath
            ? FormPage(settings_, patterns_.words, FormState::kFailed, ProblemHtml(error.what()))
                  .String()
            : ErrorPage(request.path, error.what()).String();
  }
  return response;
}

}  // namespace cudawhy
