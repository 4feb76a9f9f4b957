// Linked into the portable programs alone. A static program cannot safely load the host's shared
// libraries, and glibc and OpenSSL would each do so if the host's configuration named one.

#include <nss.h>
#include <openssl/crypto.h>

#include <initializer_list>

namespace {

// It comes before any other initializer can look a name up or use OpenSSL.
[[gnu::constructor(101)]] void UseOnlyWhatIsBuiltIn() {
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "services", "protocols"}) {
    __nss_configure_lookup(database, "files");
  }
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace
