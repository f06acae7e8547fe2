/// The result of loading or running a model.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be found, loaded or run. No variant holds a key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This text names no model.
    #[error(
        "{0:?} is not a model: give default, english, multilingual, a folder that exists, or \
         owner/name on the Hugging Face hub"
    )]
    UnknownModel(String),
    /// This model would run on the CPU, and the crate was built without its feature `local`.
    #[error(
        "cannot run {0}: this build has no local models; build with the default features, or \
         embed at an endpoint"
    )]
    NoLocalModels(String),
    /// A file of a model could not be fetched or kept.
    #[error("cannot download {file} of {model}: {cause}; {remedy}")]
    #[non_exhaustive]
    Download {
        /// The model's name on the hub.
        model: String,
        /// The file.
        file: String,
        /// What went wrong.
        cause: String,
        /// What the user can do.
        remedy: &'static str,
    },
    /// A file of a model is missing or broken, or describes a model that is not supported.
    #[error("cannot load the model {model}: {file}: {cause}")]
    #[non_exhaustive]
    Load {
        /// The model's name on the hub, or its folder.
        model: String,
        /// The file.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A model gave no usable result.
    #[error("the model {model} failed: {cause}")]
    #[non_exhaustive]
    Run {
        /// The model's name.
        model: String,
        /// What went wrong.
        cause: String,
    },
    /// The call to an endpoint failed.
    #[error(transparent)]
    Remote(#[from] ctxmem_llm::Error),
}

impl Error {
    #[cfg(feature = "local")]
    pub(crate) fn download(
        model: &str,
        file: &str,
        cause: impl ToString,
        remedy: &'static str,
    ) -> Self {
        Self::Download {
            model: model.to_owned(),
            file: file.to_owned(),
            cause: cause.to_string(),
            remedy,
        }
    }

    pub(crate) fn run(model: &str, cause: impl ToString) -> Self {
        Self::Run {
            model: model.to_owned(),
            cause: cause.to_string(),
        }
    }
}
