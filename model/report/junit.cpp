#include "lpmac/report/junit.hpp"

#include <boost/property_tree/xml_parser.hpp>
#include <sstream>

namespace lpmac {

std::string junit_xml(const std::string& suite, const std::vector<TestCase>& cases) {
  namespace pt = boost::property_tree;
  pt::ptree document;
  pt::ptree& node = document.add("testsuites.testsuite", "");
  std::size_t failures = 0;
  for (const TestCase& test : cases) {
    pt::ptree& entry = node.add("testcase", "");
    entry.put("<xmlattr>.classname", suite);
    entry.put("<xmlattr>.name", test.name);
    if (test.failure.empty()) continue;
    entry.put("failure.<xmlattr>.message", test.failure);
    ++failures;
  }
  node.put("<xmlattr>.name", suite);
  node.put("<xmlattr>.tests", cases.size());
  node.put("<xmlattr>.failures", failures);
  std::ostringstream out;
  pt::write_xml(out, document, pt::xml_writer_make_settings<std::string>(' ', 2));
  return out.str();
}

}  // namespace lpmac
