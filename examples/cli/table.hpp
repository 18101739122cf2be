#pragma once

#include <map>
#include <string>
#include <vector>

#include "format.hpp"
#include "names.hpp"
#include "runtime/result.hpp"
#include "settings.hpp"

namespace cli {

/// Results for people, a few lines each.
class Table {
 public:
  Table(const Settings& settings, bool of_sentences, std::vector<std::string> class_names);

  /// The lines for one result, after the heading if it is the first.
  std::string lines(const Result& result);

 private:
  struct Column {
    std::string title;
    int width;
    std::string (*cell)(const Table&, const Result&);
  };

  std::string name(const std::optional<Index>& label) const { return class_name(class_names_, label); }
  /// Of many classes, only the first few.
  std::string logits_in(const Result& result) const;
  std::string details(const Result& result) const;

  std::vector<std::string> class_names_;
  std::vector<Column> columns_;
  bool started_ = false;
};

/// The DeepT paper's figures for a run: least and mean radius, share certified, and time.
class Summary {
 public:
  Summary(const Settings& settings, bool of_sentences);

  void add(const Result& result);
  std::string text() const;
  bool has_errors() const { return count(Verdict::error) > 0; }

 private:
  Index count(Verdict verdict) const;

  Command command_;
  bool word_by_word_;
  std::map<Index, bool> sentences_;  // whether each is certified at every word
  std::vector<std::optional<Verdict>> verdicts_;
  std::vector<double> radii_;
  std::optional<Index> by_closed_form_;
  Index labelled_ = 0;
  double seconds_ = 0;
};

}  // namespace cli
