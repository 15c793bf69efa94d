// The files of a git revision, in a temporary folder. The repository is only read.
#pragma once

#include "source/files.hpp"
#include "source/inputs.hpp"

namespace davit::review {

class Checkout {
 public:
  // Of the repository that holds `path`. Throws if there is none, or it lacks the revision.
  Checkout(const std::string& path, std::string revision, Duration timeout);

  [[nodiscard]] const std::string& revision() const { return revision_; }
  [[nodiscard]] const std::string& commit() const { return commit_; }

  // Where the revision has a path of the work tree. Any other path, and a URL, leads where it did.
  [[nodiscard]] std::string path_of(const std::string& path) const;
  [[nodiscard]] bool lacks(const std::string& path) const;
  // With each of its paths so. `skips_missing` leaves out the files that the revision lacks.
  [[nodiscard]] source::Inputs inputs_of(source::Inputs inputs, bool skips_missing) const;
  // With the paths as git spells them.
  [[nodiscard]] Diagnostics reworded(Diagnostics problems) const;

 private:
  [[nodiscard]] std::string git(const std::filesystem::path& folder, std::vector<std::string> arguments,
                                const std::string& index = "") const;
  void write_files(const std::filesystem::path& repository, const std::string& commit) const;
  [[nodiscard]] std::filesystem::path copy_of(const std::filesystem::path& path) const {
    return folder_.path() / "files" / path.relative_path();
  }

  source::TemporaryFolder folder_{std::filesystem::temp_directory_path()};
  std::string revision_;
  Duration timeout_;
  std::filesystem::path top_;
  std::string commit_;
};

}  // namespace davit::review
