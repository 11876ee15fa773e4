/* modules/crypto.c: the functions of libcrypto that any module calls. */
#include "modules/crypto.h"

// clang-format off
#define crypto_functions(X) \
    X(ERR_clear_error) X(ERR_lib_error_string) X(ERR_peek_last_error) X(ERR_reason_error_string) \
    X(EVP_DigestFinalXOF) X(EVP_DigestFinal_ex) X(EVP_DigestInit_ex) X(EVP_DigestUpdate) X(EVP_MD_CTX_copy_ex) \
    X(EVP_MD_CTX_free) X(EVP_MD_CTX_get0_md) X(EVP_MD_CTX_new) X(EVP_MD_do_all_provided) X(EVP_MD_fetch) \
    X(EVP_MD_free) X(EVP_MD_get0_name) X(EVP_MD_get_block_size) X(EVP_MD_get_flags) X(EVP_MD_get_size) \
    X(EVP_MD_get_type) X(EVP_MD_is_a) X(EVP_MD_up_ref) X(EVP_PBE_scrypt) X(EVP_default_properties_is_fips_enabled) \
    X(HMAC_CTX_copy) X(HMAC_CTX_free) X(HMAC_CTX_get_md) X(HMAC_CTX_new) X(HMAC_Final) X(HMAC_Init_ex) \
    X(HMAC_Update) X(OBJ_nid2ln) X(PKCS5_PBKDF2_HMAC)
// clang-format on
DELAYED_LIBRARY(crypto, "libcrypto.so.3");
