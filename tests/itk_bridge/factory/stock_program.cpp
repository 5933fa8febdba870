// An ITK program that knows nothing of volfilt. It writes each scenario's values, as raw doubles,
// to a file of that name in the current folder, and names the scenario on stderr first.

#include <exception>
#include <fstream>
#include <iostream>

#include "scenarios.h"

namespace {

void record(const stock::Scenario& scenario) {
  std::cerr << '[' << scenario.name << "]\n";
  const std::vector<double> values = scenario.run();
  std::ofstream(scenario.name, std::ios::binary)
      .write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(values.size() * sizeof(double)));
}

/// Made before ITK loads the plugin, and so destroyed after the plugin's libraries have shut down.
const struct AfterMain {
  ~AfterMain() { record(stock::after_main()); }
} kAfterMain;

}  // namespace

int main() try {
  for (const stock::Scenario& scenario : stock::scenarios()) record(scenario);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
