#pragma once

// Cleans up the URLs of git remotes, and derives links to their web pages.

#include <string>
#include <string_view>

namespace hiwater {

/// Drops the user, password and query, any of which may be a token.
std::string without_credentials(std::string_view url);

/// The URL of a commit's web page, without the final hash. Empty if the remote is not on the web.
std::string commit_page_prefix(const std::string& remote);

/// The URL of a file's web page at commit `hash`, without the final path. Empty likewise.
std::string file_page_prefix(const std::string& remote, const std::string& hash);

}  // namespace hiwater
